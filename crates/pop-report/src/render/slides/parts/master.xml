<p:cSld>
  <p:bg><p:bgRef idx="1001"><a:schemeClr val="bg1"/></p:bgRef></p:bg>
  {shapes}
</p:cSld>
{colors}
<p:sldLayoutIdLst>{layouts}</p:sldLayoutIdLst>
<p:hf hdr="0" dt="0"/>
<p:txStyles>
  <p:titleStyle>
    <a:lvl1pPr algn="l" rtl="0">
      <a:buNone/>
      <a:defRPr sz="2400" b="1">
        <a:solidFill><a:schemeClr val="tx2"/></a:solidFill>
        <a:latin typeface="+mj-lt"/><a:ea typeface="+mj-ea"/><a:cs typeface="+mj-cs"/>
      </a:defRPr>
    </a:lvl1pPr>
  </p:titleStyle>
  <p:bodyStyle>
    <a:lvl1pPr marL="228600" indent="-228600" algn="l" rtl="0">
      <a:spcBef><a:spcPts val="700"/></a:spcBef>
      <a:buClr><a:schemeClr val="accent1"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="•"/>
      <a:defRPr sz="1800">
        <a:solidFill><a:schemeClr val="tx1"/></a:solidFill>
        <a:latin typeface="+mn-lt"/><a:ea typeface="+mn-ea"/><a:cs typeface="+mn-cs"/>
      </a:defRPr>
    </a:lvl1pPr>
    <a:lvl2pPr marL="457200" indent="-228600" algn="l" rtl="0">
      <a:spcBef><a:spcPts val="700"/></a:spcBef>
      <a:buClr><a:schemeClr val="accent1"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="–"/>
      <a:defRPr sz="1800">
        <a:solidFill><a:schemeClr val="tx1"/></a:solidFill>
        <a:latin typeface="+mn-lt"/><a:ea typeface="+mn-ea"/><a:cs typeface="+mn-cs"/>
      </a:defRPr>
    </a:lvl2pPr>
    <a:lvl3pPr marL="685800" indent="-228600" algn="l" rtl="0">
      <a:spcBef><a:spcPts val="700"/></a:spcBef>
      <a:buClr><a:schemeClr val="accent1"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="•"/>
      <a:defRPr sz="1800">
        <a:solidFill><a:schemeClr val="tx1"/></a:solidFill>
        <a:latin typeface="+mn-lt"/><a:ea typeface="+mn-ea"/><a:cs typeface="+mn-cs"/>
      </a:defRPr>
    </a:lvl3pPr>
  </p:bodyStyle>
  <p:otherStyle>
    <a:lvl1pPr algn="l" rtl="0">
      <a:defRPr sz="1800">
        <a:solidFill><a:schemeClr val="tx1"/></a:solidFill>
        <a:latin typeface="+mn-lt"/><a:ea typeface="+mn-ea"/><a:cs typeface="+mn-cs"/>
      </a:defRPr>
    </a:lvl1pPr>
  </p:otherStyle>
</p:txStyles>
